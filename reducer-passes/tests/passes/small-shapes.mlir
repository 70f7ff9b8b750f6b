//== case: equal extents change together
vector<4x8xf32> tensor<?x4xf32> [4]
//== an edit gives
vector<1x8xf32> tensor<?x1xf32> [4]
//== an edit gives
vector<4x1xf32> tensor<?x4xf32> [4]
//== an edit gives
vector<4x8xf32> tensor<1x4xf32> [4]
//== an edit gives
vector<1x8xf32> tensor<?x1xf32> [1]
//== an edit gives
vector<4x1xf32> tensor<?x4xf32> [4]
//== an edit gives
vector<4x8xf32> tensor<1x4xf32> [4]
//== an edit gives
vector<1x1xf32> tensor<?x4xf32> [4]
//== an edit gives
vector<4x8xf32> tensor<1x1xf32> [4]
//== an edit gives
vector<2x8xf32> tensor<?x2xf32> [2]
//== an edit gives
vector<4x2xf32> tensor<?x4xf32> [4]
//== an edit gives
vector<4x8xf32> tensor<2x4xf32> [4]
//== round 1 gives
vector<1x1xf32> tensor<1x1xf32> [1]
