* The model of shop.lp.
NAME          shop
OBJSENSE      MAX
OBJNAME       gain
ROWS
 N  spare
 N  gain
 L  wood
 G  work
 L  tool
LAZYCONS
 G  sets
COLUMNS
    M1        'MARKER'                 'INTORG'
    tables    gain                 5   wood                 3
    tables    work                 1   tool                 1
    tables    sets                -2   $ two chairs to a table
    chairs[oak] gain               3   wood               1.5
    chairs[oak] work               1   sets                 1
    saw       gain                -2   spare                1
    M2        'MARKER'                 'INTEND'
RHS
    R         gain                -4   wood                12
    R         work                 1   sets                -2
RANGES
    R         work                 5
BOUNDS
 UP B         tables               3
 LO B         chairs[oak]          1
 UP B         chairs[oak]          4
 BV B         saw
INDICATORS
 IF tool      saw                  0
ENDATA
