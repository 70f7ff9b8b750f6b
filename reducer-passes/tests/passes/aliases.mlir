//== case: inlines an alias with one use
#a = [1]
#b = 2
f #a #b #b
//== round 0 gives
#b = 2
f [1] #b #b
