fn main() {
    // Generic code of the standard library brings its source paths along.
    let arguments: std::collections::BTreeSet<String> = std::env::args().collect();
    println!("{}", arguments.len());
}
