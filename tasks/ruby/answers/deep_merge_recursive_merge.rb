require "hashie"

RSpec.describe Hashie::Extensions::DeepMerge do
  subject(:settings) { { db: { host: "a", port: 1 }, debug: false }.extend(described_class) }

  it "merges nested hashes and lets the other side win" do
    expect(settings.deep_merge!({ db: { port: 2 }, debug: true })).to eq(db: { host: "a", port: 2 }, debug: true)
  end

  it "copies a hash that takes the place of a plain value" do
    levels = { sql: true }
    settings.deep_merge!({ debug: levels })
    expect(settings[:debug]).to eq(sql: true)
    expect(settings[:debug]).not_to be(levels)
  end

  it "lets a plain value take the place of a hash" do
    expect(settings.deep_merge!({ db: "off" })).to eq(db: "off", debug: false)
  end

  it "asks the block about conflicts only" do
    settings.deep_merge!({ db: { port: 2, pool: 5 } }) { |key, old, new| [key, old, new] }
    expect(settings[:db]).to eq(host: "a", port: [:port, 1, 2], pool: 5)
  end

  it "stores a deep copy of a value that offers one" do
    expect(settings.deep_merge!({ extra: double(deep_dup: :copy) })[:extra]).to eq(:copy)
  end
end
