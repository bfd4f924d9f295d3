kernel void k(global uint *a, global uint *out, uint n) {
  uint largest = 0;
  for (uint j = 0; j < n; ++j) {
    bool hit = false;
    for (uint k = 0; k < j; ++k) if (out[k] == j) { hit = true; break; }
    if (!hit && a[j] > largest) largest = a[j];
  }
  out[0] = 1;
}
// ---- becomes ----
kernel void k(global uint *a, global uint *out, uint n) {
  volatile uint largest = 0;
  for (uint j = 0; j < n; ++j) {
    volatile bool hit = false;
    for (uint k = 0; k < j; ++k) if (out[k] == j) { hit = true; break; }
    if (!hit && a[j] > largest) largest = a[j];
  }
  out[0] = 1;
}
