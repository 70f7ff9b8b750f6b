//== case: drops each dimension
tensor<3x5xindex>
//== an edit gives
tensor<5xindex>
//== an edit gives
tensor<3xindex>
//== case: drops each dimension
vector<3xi8>
//== has no edit
