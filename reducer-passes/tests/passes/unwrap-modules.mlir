//== case: unwraps modules and functions
"builtin.module"() ({
  "builtin.module"() ({
    "d.op"() : () -> ()
  }) : () -> ()
}) : () -> ()
//== offers
"builtin.module"() ({
  "d.op"() : () -> ()
}) : () -> ()
//== case: unwraps modules and functions
"builtin.module"() ({
  "func.func"() <{function_type = () -> (), sym_name = "f"}> ({
    "d.op"() : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
//== offers
"builtin.module"() ({
  "d.op"() : () -> ()
}) : () -> ()
