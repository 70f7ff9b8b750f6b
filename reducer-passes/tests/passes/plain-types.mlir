//== case: drops layout and space
memref<2xi8, strided<[1]>, 3>
//== an edit gives
memref<2xi8>
//== an edit gives
memref<2xi8, 3>
//== an edit gives
memref<2xi8, strided<[1]>>
