typedef uchar flag_t;
typedef enum { NO, YES } answer;
#define BOOL int
#define SEARCH(f) for (i = 0; i < n; ++i) if (a[i] == 3) { f = 1; break; }
kernel void k(global int *a, int n) {
  int i, seen = 0, *none = 0;
  flag_t small = 0;
  answer reply = NO;
  BOOL named = 0;
  unsigned long wide = 0,
                other = 2;
  SEARCH(seen) SEARCH(small) SEARCH(reply) SEARCH(named) SEARCH(wide)
  if (seen && small || reply == YES) a[0] = other;
  a[1] = named ? 1 : 2;
  switch (wide) { case 1: a[2] = 0; }
  for (int j = 0, done = 0; j < n && !done; ++j) if (a[j]) done = 1;
}
// ---- becomes ----
typedef uchar flag_t;
typedef enum { NO, YES } answer;
#define BOOL int
#define SEARCH(f) for (i = 0; i < n; ++i) if (a[i] == 3) { f = 1; break; }
kernel void k(global int *a, int n) {
  int i; volatile int seen = 0; int *none = 0;
  volatile flag_t small = 0;
  volatile answer reply = NO;
  volatile BOOL named = 0;
  volatile unsigned long wide = 0; unsigned long
                other = 2;
  SEARCH(seen) SEARCH(small) SEARCH(reply) SEARCH(named) SEARCH(wide)
  if (seen && small || reply == YES) a[0] = other;
  a[1] = named ? 1 : 2;
  switch (wide) { case 1: a[2] = 0; }
  { int j = 0; volatile int done = 0; for (; j < n && !done; ++j) if (a[j]) done = 1; }
}
