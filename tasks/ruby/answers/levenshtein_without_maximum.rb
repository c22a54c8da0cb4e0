require "text"

RSpec.describe Text::Levenshtein, ".distance with no maximum" do
  [
    ["", "", 0], ["", "oak", 3], ["pine", "", 4], ["elm", "elm", 0],
    ["ash", "wash", 1], ["wash", "ash", 1], ["fir", "firs", 1], ["beech", "birch", 2],
    ["ab", "ba", 2], ["larch", "a", 4], ["maple", "spruce", 5], ["bjørk", "bjork", 1]
  ].each do |from, to, distance|
    it "is #{distance} from #{from.inspect} to #{to.inspect}" do
      expect(described_class.distance(from, to)).to eq(distance)
    end
  end

  it "compares characters across encodings" do
    expect(described_class.distance("bjørk".encode("ISO-8859-1"), "bjørk".encode("UTF-16LE"))).to eq(0)
  end
end
