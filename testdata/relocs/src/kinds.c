/* Freestanding code that makes compilers emit many types of relocation: each width of access,
 * floating-point constants, tail calls, conditional calls and thread-local data. */

extern int ext_func(int);

char narrow[40] = {1};
short middling[40] = {2};
long long wide[40] = {3};
double fractions[8] = {0.5};
typedef int quad __attribute__((vector_size(16)));
quad quads[4] = {{1, 2, 3, 4}};

int each_width(int n) { return narrow[33] + middling[33] + (int)wide[33] + n; }
void store_each(int n) { narrow[31] = n; middling[31] = n; wide[31] = n; quads[2] = quads[1]; }
double scale(double x) { return x * 3.14159 + fractions[5]; }
int tail_call(int n) { return n > 3 ? ext_func(n) : n; }
int (*address_of(void))(int) { return ext_func; }

#ifdef THREADS
_Thread_local int per_thread[4] = {7};
static _Thread_local long long own[300];
int count(int n) { return per_thread[1]++ + (int)own[n]++; }
#endif
