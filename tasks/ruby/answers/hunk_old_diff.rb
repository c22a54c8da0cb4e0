require "diff/lcs"
require "diff/lcs/hunk"

RSpec.describe Diff::LCS::Hunk, "in the old format" do
  def hunk(before, after)
    described_class.new(before, after, Diff::LCS.diff(before, after).first, 0, 0)
  end

  it "shows both sides of a replacement" do
    expect(hunk(%W[a\n b\n c\n d\n], %W[a\n x\n y\n d\n]).diff(:old)).to eq("2,3c2,3\n< b\n< c\n---\n> x\n> y\n")
  end

  it "shows only the old side of a removal" do
    expect(hunk(%w[a b c], %w[a c]).diff(:old)).to eq("2d1\n< b\n")
  end

  it "shows only the new side of an insertion" do
    expect(hunk(%w[a c], %w[a b c]).diff(:old)).to eq("1a2\n> b\n")
  end

  it "warns only when it holds several blocks" do
    single = hunk(%w[a], %w[b])
    expect { single.diff(:old) }.not_to output.to_stderr
    single.blocks << single.blocks.first
    expect { single.diff(:old) }.to output("Expecting only one block in an old diff hunk!\n").to_stderr
  end
end
