require "text"

RSpec.describe Text::WhiteSimilarity, "#similarity" do
  subject(:measure) { described_class.new }

  it "is 1 for the same words in any case and order" do
    expect(measure.similarity("red fox", "FOX Red")).to eq(1.0)
  end

  it "is 0 without a common pair of letters" do
    expect(measure.similarity("red", "fox")).to eq(0.0)
  end

  it "is the share of common pairs" do
    expect(measure.similarity("train", "rainbow")).to eq(0.6)
  end

  it "uses each pair once, and again in the next call" do
    expect(Array.new(2) { measure.similarity("aaaa", "aa") }).to eq([0.5, 0.5])
  end
end
