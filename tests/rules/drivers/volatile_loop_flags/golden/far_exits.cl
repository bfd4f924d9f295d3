kernel void k(global int *a, int n) {
  for (int j = 0; j < n; ++j) {
    bool hit = false;
#pragma unroll 2
    for (int i = 0; i < j; ++i) {
      if (a[i] < 0) return;
      if (a[i] == j) { hit = true; goto decide; }
    }
    a[j] += 2;
  decide:
    if (hit) a[j] = 0;
  }
}
// ---- becomes ----
kernel void k(global int *a, int n) { volatile int kshim_returns = 0; volatile int kshim_to_decide = 0;
  for (int j = 0; j < n; ++j) {
    volatile bool hit = false;
#pragma unroll 2
    for (int i = 0; i < j; ++i) {
      if (a[i] < 0) do { kshim_returns = 1; goto kshim_after_0; } while (0);
      if (a[i] == j) { hit = true; do { kshim_to_decide = 1; goto kshim_after_0; } while (0); }
    } kshim_after_0: if (kshim_returns) goto kshim_after_1; if (kshim_to_decide) { kshim_to_decide = 0; goto decide; }
    a[j] += 2;
  decide:
    if (hit) a[j] = 0;
  } kshim_after_1: if (kshim_returns) return;
}
