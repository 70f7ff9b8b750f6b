func.func private @show(!fir.box<vector<2xi64>>)
func.func @pair(%pair: !fir.ref<vector<2xi64>>, %is_wanted: i1, %n: i64) -> i64 {
  %twice = arith.addi %n, %n : i64
  fir.if %is_wanted {
    %box = fir.embox %pair : (!fir.ref<vector<2xi64>>) -> !fir.box<vector<2xi64>>
    fir.call @show(%box) : (!fir.box<vector<2xi64>>) -> ()
  }
  return %twice : i64
}
