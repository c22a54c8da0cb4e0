require "diff/lcs"

RSpec.describe Diff::LCS::Internals, ".replace_next_larger" do
  [
    [[], 5, 0, [5]],
    [[10, 20], 25, 2, [10, 20, 25]],
    [[10, 20, 30, 40], 5, 0, [5, 20, 30, 40]],
    [[10, 20, 30, 40], 15, 1, [10, 15, 30, 40]],
    [[10, 20, 30, 40], 25, 2, [10, 20, 25, 40]],
    [[10, 20, 30, 40], 35, 3, [10, 20, 30, 35]],
    [[10, 20, 30, 40], 10, nil, [10, 20, 30, 40]],
    [[10, 20, 30, 40], 40, nil, [10, 20, 30, 40]]
  ].each do |sorted, value, index, afterwards|
    it "puts #{value} into #{sorted}" do
      list = sorted.dup
      expect(described_class.send(:replace_next_larger, list, value)).to eq(index)
      expect(list).to eq(afterwards)
    end
  end

  it "searches no further than the given index" do
    list = [10, 20, 30, 40]
    expect(described_class.send(:replace_next_larger, list, 35, 0)).to eq(1)
    expect(list).to eq([10, 35, 30, 40])
  end
end
