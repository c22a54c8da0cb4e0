module Kiln

export cone, shelf, layers, heat, warmer

const LIMIT = Ref(0)

function cone(degrees)
    degrees > LIMIT[] && return 0
    return degrees ÷ 100
end

function shelf(pots, at)
    return @inbounds pots[at]
end

function layers(n)
    n == 0 && return 0
    return layers(n - 1) + 1
end

function heat(minutes)
    total = 0.0f0
    @simd for _ in 1:minutes
        total += 0.1f0
    end
    return total
end

plus_one(n) = Base.llvmcall("%r = add i64 %0, 1\nret i64 %r", Int64, Tuple{Int64}, n)

function warmer(degrees)
    degrees > 1000 && return plus_one(degrees)
    return degrees + 1
end

Base.@assume_effects :terminates_globally function slots(n)
    count = 0
    while n > 0
        n ÷= 2
        count += 1
    end
    return count
end

rack() = Val(slots(5))

@deprecate cone_of(degrees) cone(degrees)

end
