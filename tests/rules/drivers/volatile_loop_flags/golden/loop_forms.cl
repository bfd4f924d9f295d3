kernel void k(global int *a, int n, int given) {
  bool in_do = false, in_while = false, in_goto = false, by_or = false, past_continue = false;
  int i = 0;
  do { if (a[i]) in_do = true; } while (++i < n);
  while (!in_while) { if (a[--i]) in_while = true; }
again:
  if (a[i] == 4) in_goto = true;
  if (++i < n) goto again;
  for (i = 0; i < n; ++i) by_or |= a[i] == 5;
  for (i = 0; i < n; ++i) { if (a[i] != 6) continue; past_continue = true; }
  for (i = 0; i < n; ++i) if (a[i] == 7) given = 0;
  bool copy = !by_or;
  if (in_do && in_goto && copy && past_continue && given) a[0] = 1;
  int at;
  for (at = 0; at < n; ++at) if (a[at] == 8) break;
  if (at < n) a[1] = 1;
}
// ---- becomes ----
kernel void k(global int *a, int n, volatile int given) {
  volatile bool in_do = false, in_while = false, in_goto = false, by_or = false, past_continue = false;
  int i = 0;
  do { if (a[i]) in_do = true; } while (++i < n);
  while (!in_while) { if (a[--i]) in_while = true; }
again:
  if (a[i] == 4) in_goto = true;
  if (++i < n) goto again;
  for (i = 0; i < n; ++i) by_or |= a[i] == 5;
  for (i = 0; i < n; ++i) { if (a[i] != 6) continue; past_continue = true; }
  for (i = 0; i < n; ++i) if (a[i] == 7) given = 0;
  bool copy = !by_or;
  if (in_do && in_goto && copy && past_continue && given) a[0] = 1;
  volatile int at;
  for (at = 0; at < n; ++at) if (a[at] == 8) break;
  if (at < n) a[1] = 1;
}
