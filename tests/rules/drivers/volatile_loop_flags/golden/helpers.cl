typedef int *int_pointer;
void note(int *flag);
void search(global int *a, int n, int_pointer found) {
  for (int i = 0; i < n; ++i) if (a[i]) note(found);
}
void note(int *flag) { *flag = 1; }
bool contains(global int *a, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j)
      if (a[i] == a[j]) return true;
  return false;
}
#define ANY(out) do { bool hit = false; for (int i = 0; i < n; ++i) if (a[i]) hit = true; if (hit) out = 1; } while (0)
kernel void k(global int *a, int n) {
  int found = 0, unrelated = 0, aliased = 0;
  int *alias = &aliased;
  search(a, n, &found);
  note(&unrelated);
  for (int i = 0; i < n; ++i) if (a[i]) alias[0] = 1;
  if (found && aliased && contains(a, n)) a[0] = unrelated;
  ANY(a[1]); ANY(a[2]);
}
// ---- becomes ----
typedef int *int_pointer;
void note(volatile int *flag);
void search(global int *a, int n, volatile private int * found) {
  for (int i = 0; i < n; ++i) if (a[i]) note(found);
}
void note(volatile int *flag) { *flag = 1; }
bool contains(global int *a, int n) { volatile int kshim_returns = 0; volatile bool kshim_result;
  for (int i = 0; i < n; ++i)
    { for (int j = 0; j < i; ++j)
      if (a[i] == a[j]) do { kshim_result = ( true); kshim_returns = 1; goto kshim_after_0; } while (0); kshim_after_0: if (kshim_returns) goto kshim_after_1; } kshim_after_1: if (kshim_returns) return kshim_result;
  return false;
}
#define ANY(out) do { volatile bool hit = false; for (int i = 0; i < n; ++i) if (a[i]) hit = true; if (hit) out = 1; } while (0)
kernel void k(global int *a, int n) {
  volatile int found = 0; int unrelated = 0; volatile int aliased = 0;
  volatile int *alias = &aliased;
  search(a, n, &found);
  note(&unrelated);
  for (int i = 0; i < n; ++i) if (a[i]) alias[0] = 1;
  if (found && aliased && contains(a, n)) a[0] = unrelated;
  ANY(a[1]); ANY(a[2]);
}
