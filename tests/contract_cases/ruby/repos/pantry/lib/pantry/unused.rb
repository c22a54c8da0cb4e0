module Pantry
  def self.unused(flag)
    return 1 if flag

    2
  end
end
