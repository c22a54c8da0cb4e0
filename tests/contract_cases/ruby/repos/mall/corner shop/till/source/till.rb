class Till
  def change(price, paid)
    raise ArgumentError, "too little" if paid < price

    paid - price
  end
end
