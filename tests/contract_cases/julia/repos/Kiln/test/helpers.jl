struct Firing
    degrees::Int
end

glaze() = Firing(1200)
samples(count::Int) = fill(glaze(), count)

function check_cone(firing, expected)
    @test cone(firing.degrees) == expected
end

module Clays
export porcelain
porcelain() = 1280
end
using .Clays
