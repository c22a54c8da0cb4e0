module Rota
  class Ledger
    # A line for the week's report.
    def summary(hours)
      return "no work" if hours.empty?

      days = hours.reject { |worked| worked == 0 }
      longest = days.max
      mean = days.sum / days.size
      note = longest > 10 ? "long" : "usual"
      words = [note.upcase, mean.to_s]
      words.join(" ").center(longest + 2)
    end
  end
end
