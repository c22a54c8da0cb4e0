# Rabatt für große Einkäufe
function discounted(pence)
    if pence >= 1000
        return pence -
            100
    end
    return pence
end
