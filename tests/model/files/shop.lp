\ Tables, chairs and a saw to rent.
Maximize
 gain: 5 tables + 3 chairs[oak] - 2 saw + 4
Subject To
 wood: 3 tables + 1.5 chairs[oak] <= 12
 work: 1 <= tables + chairs[oak] <= 6
 tool: saw = 0 -> tables <= 0
Lazy Constraints
 sets: chairs[oak] - 2 tables >= -2
Bounds
 tables <= 3
 1 <= chairs[oak] <= 4
Generals
 tables chairs[oak]
Binaries
 saw
End
