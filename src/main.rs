fn main() -> std::process::ExitCode {
    binspect::run()
}
