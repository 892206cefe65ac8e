/* A call graph with a table of pointers, a constructor, and code that nothing reaches. */
int replaced(void) __attribute__((weak));
int replaced(void) { return 1; }
int from_library(void);
int shared_count;

static int leaf(void) { return shared_count++; }
int by_pointer(void) { return leaf() + 2; }
int (*pointers[])(void) = {by_pointer};
int middle(int n) { return pointers[n]() + replaced(); }
int dead_leaf(void) { return 3; }
int dead(void) { return dead_leaf() + leaf(); }
__attribute__((constructor)) static void constructor(void) { shared_count = 1; }
int main(int count, char **words) { return middle(count) + from_library(); }
