//== case: splats by element type
dense<[0, 1]> : tensor<2xi8> dense<"0xAB"> : vector<2xbf16> dense<7> : tensor<2xi8>
//== round 0 gives
dense<1> : tensor<2xi8> dense<0.0> : vector<2xbf16> dense<7> : tensor<2xi8>
//== case: a global has its type in front
memref.global @g : memref<1xf32> = dense<"0x0000803F">
//== round 0 gives
memref.global @g : memref<1xf32> = dense<0.0>
//== case: drops one blob or all
{-# r: {a: "0x01", b: "0x02"} #-}
//== an edit gives
{-# r: {b: "0x02"} #-}
//== an edit gives
{-# r: {a: "0x01"} #-}
//== an edit gives

