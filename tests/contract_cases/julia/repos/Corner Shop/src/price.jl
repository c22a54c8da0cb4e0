struct Price
    pence::Int
    function Price(pence)
        pence < 0 && throw(ArgumentError("negative price"))
        return new(pence)
    end
end

"Prices add up."
@inline function Base.:+(a::Price, b::Price)
    return Price(a.pence + b.pence)
end

for (name, factor) in ((:doubled, 2), (:tripled, 3))
    @eval function $name(price::Price)
        return Price(price.pence * $factor)
    end
end

function shelf_width(tins)
    return 8 * tins
end

const STANDARD_SHELF = shelf_width(12)
