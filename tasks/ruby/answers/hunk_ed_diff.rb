require "diff/lcs"
require "diff/lcs/hunk"

RSpec.describe Diff::LCS::Hunk, "as an ed script" do
  def hunk(before, after)
    described_class.new(before, after, Diff::LCS.diff(before, after).first, 0, 0)
  end

  let(:replacement) { hunk(%w[a b c d], %w[a x y d]) }

  it "puts the action first in the reverse format" do
    expect(replacement.diff(:reverse_ed)).to eq("c2,3\nx\ny\n.\n")
  end

  it "puts the range first otherwise" do
    expect(replacement.diff(:ed_finish)).to eq("2 3c\nx\ny\n.\n")
  end

  it "gives no text for a removal" do
    expect(hunk(%w[a b c], %w[a c]).diff(:reverse_ed)).to eq("d2\n")
  end

  it "warns only when it holds several blocks" do
    expect { replacement.diff(:reverse_ed) }.not_to output.to_stderr
    replacement.blocks << replacement.blocks.first
    expect { replacement.diff(:reverse_ed) }.to output(/only one block/).to_stderr
  end
end
