//== case: leaves the types of fixed attributes
{p = 2 : i64, value = 2 : i64, a = array<i64: 1>} : vector<4xi64>, complex<f64>, bf16
//== round 0 gives
{p = 2 : i64, value = 2 : i32, a = array<i64: 1>} : vector<4xi32>, f32, f32
