//== case: two wrappers without terminators leave the loop at their end
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%n: index):
  "x.group"() ({
    %a = "x.alloc"() : () -> i32
    "x.member"(%n) ({
    ^bb0(%i: index):
      "x.loop"(%i, %a) ({
        "x.yield"() : () -> ()
      }) : (index, i32) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%n: index):
  %a = "x.alloc"() : () -> i32
  "x.loop"(%n, %a) ({
    "x.yield"() : () -> ()
  }) : (index, i32) -> ()
  "func.return"() : () -> ()
}) : () -> ()
