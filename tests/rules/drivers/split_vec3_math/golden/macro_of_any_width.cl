#define FAST(f, x) native_##f(x)
kernel void k(global float3 *a, global float *b) {
  a[0] = FAST(sin, a[1]);
  b[0] = FAST(sin, b[1]);
}
// ---- becomes ----
static __attribute__((overloadable)) float kshim_native_sin(float a) { return native_sin(a); }
static __attribute__((overloadable)) float2 kshim_native_sin(float2 a) { return native_sin(a); }
static __attribute__((overloadable)) float3 kshim_native_sin(float3 a) { return (float3)(native_sin(a.x), native_sin(a.y), native_sin(a.z)); }
static __attribute__((overloadable)) float4 kshim_native_sin(float4 a) { return native_sin(a); }
static __attribute__((overloadable)) float8 kshim_native_sin(float8 a) { return native_sin(a); }
static __attribute__((overloadable)) float16 kshim_native_sin(float16 a) { return native_sin(a); }
#undef native_sin
#define native_sin kshim_native_sin
#line 1
#define FAST(f, x) native_##f(x)
kernel void k(global float3 *a, global float *b) {
  a[0] = FAST(sin, a[1]);
  b[0] = FAST(sin, b[1]);
}
