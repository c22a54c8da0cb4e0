# Maße und Gewichte
module Pantry::Units
  module_function

  def grams(amount, unit)
    case unit
    when :g then amount
    when :kg then amount * 1000
    else
      raise ArgumentError,
            "unknown unit #{unit}"
    end
  end

  def dozens(count) = count * 12

  def äpfel; 3; end; def pears; 4; end

  def steps(limit)
    sizes = []
    size = 1
    while size < limit
      sizes << size
      size *= 2
    end
    sizes
  end

  SCOOPS = steps(10).freeze
end
