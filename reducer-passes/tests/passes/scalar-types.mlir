//== case: makes scalars of types and splats
dense<1> : tensor<?x2xi8> to tensor<?x2xi8>, !d.t<4>
//== an edit gives
1 : i8 to i8, !d.t<4>
//== an edit gives
dense<1> : tensor<?x2xi8> to tensor<?x2xi8>, i32
