require "hashie"

RSpec.describe Hashie::Mash, "#method_missing" do
  subject(:mash) { described_class.new("town" => "Bergen", "open?" => "maybe") }

  it "reads keys, even one that ends like a query" do
    expect([mash.town, mash.open?, mash.country]).to eq(["Bergen", "maybe", nil])
  end

  it "uses the default for a missing key" do
    expect(described_class.new({}, "unknown").country).to eq("unknown")
  end

  it "assigns with =" do
    mash.country = "Norway"
    expect(mash["country"]).to eq("Norway")
  end

  it "asks with ?" do
    expect([mash.town?, mash.country?]).to eq([true, false])
  end

  it "creates a level with !" do
    mash.harbour!.depth = 9
    expect(mash["harbour"]).to eq("depth" => 9)
  end

  it "looks into a missing level with _, and creates nothing" do
    expect(mash.harbour_).to eq({})
    expect(mash.keys).to eq(["town", "open?"])
  end
end
