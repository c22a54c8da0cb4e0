module Pantry
  class Jar
    def initialize(grams)
      @grams = grams
    end

    def label(name)
      return "empty" if @grams.zero?

      <<~TEXT
        #{name}
        #{@grams} g
      TEXT
    end

    def refill(grams)
      @grams += Integer(grams)
    rescue ArgumentError
      @grams
    end
    alias top_up refill

    def depth(level)
      return 0 if level <= 0

      depth(level - 1) + 1
    end
  end
end
