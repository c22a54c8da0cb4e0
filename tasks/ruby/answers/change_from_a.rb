require "diff/lcs"

RSpec.describe Diff::LCS::Change, ".from_a" do
  it "makes a plain change of three values" do
    change = described_class.from_a(["+", 4, "pear"])
    expect(change).to be_an_instance_of(described_class)
    expect(change.to_a).to eq(["+", 4, "pear"])
  end

  it "makes a context change of an action and two pairs" do
    change = described_class.from_a(["!", [1, "old"], [2, "new"]])
    expect(change).to be_an_instance_of(Diff::LCS::ContextChange)
    expect(change.to_a).to eq(["!", [1, "old"], [2, "new"]])
  end

  it "keeps elements that are arrays" do
    expect(described_class.from_a(["!", [1, [7, 8]], [2, [9]]]).old_element).to eq([7, 8])
  end

  it "refuses any other size" do
    expect { described_class.from_a(["+", 1]) }.to raise_error(RuntimeError, "Invalid change array format provided.")
  end
end
