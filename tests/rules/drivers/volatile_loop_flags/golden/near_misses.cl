// bool seen = false; for (;;) if (x) seen = true; if (seen) ...
int position(global int *a) { for (int i = 0; i < 9; ++i) if (a[i]) return i; return 0; }
kernel void k(global int *a, int n) {
  local int shared;
  int never_tested = 0, unconditional = 0, no_loop = 0, tested_before = n, index = 0, i;
  volatile int already = 0;
  float real = 0;
  if (tested_before) a[0] = 1;
  if (n > 2) no_loop = 1;
  for (i = 0; i < n; ++i) {
    int within_one_pass = 0;
    unconditional = a[i];
    if (a[i] > 3) { never_tested = 1; shared = 1; already = 1; real = 1; tested_before = 0; index = i; }
    if (a[i] > 4) within_one_pass = 1;
    if (within_one_pass) a[i] = 0;
  }
  for (int j = 0; j < n; ++j) if (a[j] == 9) break;
  if (unconditional || no_loop || shared || already || real > 0 || a[index] || i == n) a[1] = never_tested;
  a[2] = position(a);
#if 0
  bool off = false; for (i = 0; i < n; ++i) if (a[i]) off = true; if (off) a[0] = 0;
#endif
}
