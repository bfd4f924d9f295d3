define void @f(<3 x float> %a, <4 x float> %b) {
  %full = call <3 x float> @_Z5exp10Dv3_f(<3 x float> %a)
  %four = call <4 x float> @_Z10half_exp10Dv4_f(<4 x float> %b)
  ret void
}
declare <3 x float> @_Z5exp10Dv3_f(<3 x float>)
declare <4 x float> @_Z10half_exp10Dv4_f(<4 x float>)
