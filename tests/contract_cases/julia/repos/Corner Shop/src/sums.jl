const KNOWN_CRATES = Dict{Int,Int}()

function crates(tins)
    haskey(KNOWN_CRATES, tins) && return KNOWN_CRATES[tins]
    left, needed = tins, 0
    while left > 0
        left -= 24
        needed += 1
    end
    KNOWN_CRATES[tins] = needed
    return needed
end

function triangle(rows)
    tins = 0
    for row in 1:rows
        tins += row
    end
    return tins
end

function depth(boxes)
    boxes == 0 && return 0
    return depth(boxes - 1) + 1
end
