require "diff/lcs"

RSpec.describe Diff::LCS::Internals, ".analyze_patchset" do
  let(:kept) { Diff::LCS::Change.new("=", 0, "a") }
  let(:added) { Diff::LCS::Change.new("+", 1, "b") }

  it "finds no change in what is empty or unchanged" do
    expect(described_class.analyze_patchset([])).to eq([false, []])
    expect(described_class.analyze_patchset([kept])).to eq([false, [kept]])
  end

  it "remembers a change that comes first" do
    expect(described_class.analyze_patchset([added, kept])).to eq([true, [added, kept]])
  end

  it "makes changes of arrays" do
    expect(described_class.analyze_patchset([["+", 1, "b"]])).to eq([true, [added]])
    expect(described_class.analyze_patchset([["=", 0, "a"]])).to eq([false, [kept]])
  end

  it "flattens one level of hunks" do
    expect(described_class.analyze_patchset([[kept], [added, kept]])).to eq([true, [kept, added, kept]])
  end

  it "refuses deeper nesting" do
    expect { described_class.analyze_patchset([[[added]]]) }.to raise_error(RuntimeError, "Patchset too complex")
  end

  it "refuses other objects" do
    expect { described_class.analyze_patchset([7]) }
      .to raise_error(ArgumentError, "Cannot normalise a hunk of class Integer.")
  end
end
