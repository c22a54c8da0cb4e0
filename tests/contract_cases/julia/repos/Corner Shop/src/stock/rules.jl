function discounted(pence)
    return pence ÷ 2
end
