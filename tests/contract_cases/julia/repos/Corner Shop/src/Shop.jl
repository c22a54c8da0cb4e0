module Shop

export Price, receipt, shelf_width, crates, triangle, depth

include("price.jl")
include("sums.jl")

module Stock
include("stock/rules.jl")
end

module Till
include("till/rules.jl")

function rounded(pence; to=5)
    return pence - pence % to
end
end

receipt(pence) = "total $(Till.discounted(pence))"

end
