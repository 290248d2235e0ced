// Writes the root-*.root files of this folder, with ROOT 6.40. Run make_uproot.py first, then here:
//
//     root -l -b -q -e 'gSystem->SetBuildDir(gSystem->TempDirectory(), true)' make_root.C+g
//
// Every value follows from its entry and its place in a list, by the rule that types_test.go repeats.

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <TClonesArray.h>
#include <TFile.h>
#include <TH1F.h>
#include <TLorentzVector.h>
#include <TNtuple.h>
#include <TRef.h>
#include <TTree.h>

#include <array>
#include <bitset>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <variant>

constexpr int kEntries = 40;

template <typename T> T Value(int entry, int place = 0) {
  const int v = (7 * entry + 3 * place) % 100;
  if constexpr (std::is_same_v<T, bool>) return v % 2;
  else if constexpr (std::is_floating_point_v<T>) return (v - 50) / 4.0;
  else if constexpr (std::is_signed_v<T>) return (v - 50) * (T(1) << (8 * sizeof(T) - 8));
  else return T(2 * v + 50) << (8 * sizeof(T) - 8);
}

int Length(int entry) { return entry % 4; }

template <typename T> void Set(T *values, int n, int entry) {
  for (int i = 0; i < n; i++) values[i] = Value<T>(entry, i);
}

template <typename List> List ListOf(int entry) {
  List list;
  for (int i = 0; i < Length(entry); i++) list.push_back(Value<typename List::value_type>(entry, i));
  return list;
}

struct Point {
  float x;
  short n;
};

struct Cell {
  unsigned id;
};

struct Hit : Cell {
  Point at;
  double cov[2];
  bool good;
  std::vector<float> samples;
  std::string label;
};

struct Event {
  Long64_t number;
  Point vertex;
  float box[3];
  int n;
  double *times = nullptr; //[n]
  std::vector<int> ids;
  ROOT::RVec<float> charges;
  std::vector<Hit> hits;
  std::map<int, float> gains;
  Double32_t plain;
  Double32_t ranged; //[-16,16,12]
  Float16_t cut;     //[0,0,8]
  Float16_t angle;   //[-2pi,2*pi,20]
};

// As in Delphes.
struct Tower : TObject {
  Float_t ET;
  Int_t Edges[2];
  TRef Particle;
  TLorentzVector P4;
  ClassDefOverride(Tower, 1)
};

enum class Side : std::int16_t {};

#ifdef __ROOTCLING__
#pragma link C++ class Point+;
#pragma link C++ class Cell+;
#pragma link C++ class Hit+;
#pragma link C++ class std::vector<Hit>+;
#pragma link C++ class Event+;
#pragma link C++ class Tower+;
#pragma link C++ class std::vector<Tower *>+;
#pragma link C++ enum Side;
#endif

std::vector<Hit> HitsOf(int e) {
  std::vector<Hit> hits(Length(e));
  for (int i = 0; i < Length(e); i++) {
    hits[i].id = Value<unsigned>(e, i);
    hits[i].at = {Value<float>(e, i), Value<short>(e, i)};
    hits[i].cov[0] = Value<double>(e, 2 * i);
    hits[i].cov[1] = Value<double>(e, 2 * i + 1);
    hits[i].good = Value<bool>(e, i);
    hits[i].samples = {1, 2};
  }
  return hits;
}

// Calls visit with a value of each type of number, and that type's name in the columns.
template <typename Visit> void EachType(Visit visit) {
  visit(bool{}, "b"), visit(float{}, "f32"), visit(double{}, "f64");
  visit(char{}, "i8"), visit(short{}, "i16"), visit(int{}, "i32"), visit(Long64_t{}, "i64"), visit(long{}, "long");
  visit(UChar_t{}, "u8"), visit(UShort_t{}, "u16"), visit(UInt_t{}, "u32"), visit(ULong64_t{}, "u64");
}

using Setters = std::vector<std::function<void(int)>>;

void WriteSnapshot(const char *path, ROOT::RDF::ESnapshotOutputFormat format) {
  ROOT::RDF::RNode frame = ROOT::RDataFrame(kEntries);
  EachType([&]<typename T>(T, std::string name) {
    frame = frame.Define(name, [](ULong64_t e) { return Value<T>(e); }, {"rdfentry_"});
    frame = frame.Define("list_" + name, [](ULong64_t e) { return ListOf<ROOT::RVec<T>>(e); }, {"rdfentry_"});
  });
  ROOT::RDF::RSnapshotOptions options;
  options.fOutputFormat = format;
  frame.Snapshot("t", path, "", options);
}

void WritePlainTree() {
  TFile file("root-plain.root", "RECREATE", "", 404);
  TTree tree("t", "");
  Setters setters;
  EachType([&]<typename T>(T, std::string name) {
    auto one = std::make_shared<T>();
    auto list = std::make_shared<std::vector<T>>();
    const std::string leaf = name + (std::is_same_v<T, char> ? "/B" : "");
    leaf == name ? tree.Branch(name.c_str(), one.get()) : tree.Branch(name.c_str(), one.get(), leaf.c_str());
    tree.Branch(("list_" + name).c_str(), list.get());
    setters.push_back([=](int e) { *one = Value<T>(e), *list = ListOf<std::vector<T>>(e); });
  });
  struct {
    double a;
    int b[2], n;
    float c[3];
  } leaves;
  int n;
  float counted[3], grid[2][2], cut, ranged[3];
  double plain;
  tree.Branch("leaves", &leaves, "a/D:b[2]/I:m/I:c[m]/F");
  tree.Branch("n", &n);
  tree.Branch("counted", counted, "counted[n]/F");
  tree.Branch("grid", grid, "grid[2][2]/F");
  tree.Branch("cut", &cut, "cut/f");
  tree.Branch("ranged", ranged, "ranged[n]/f[-16,16,12]");
  tree.Branch("plain", &plain, "plain/d");
  for (int e = 0; e < kEntries; e++) {
    for (auto &set : setters) set(e);
    leaves.a = cut = plain = Value<double>(e);
    leaves.n = n = Length(e);
    Set(leaves.b, 2, e), Set(leaves.c, n, e), Set(counted, n, e), Set(ranged, n, e), Set(grid[0], 4, e);
    tree.Fill();
    if (e == 10) tree.AutoSave("FlushBaskets");
  }
  // Unlike Write, this leaves the last baskets within the tree.
  file.WriteTObject(&tree);
}

void WriteClassTree() {
  TFile file("root-classes.root", "RECREATE", "", 101);
  TH1F histogram("h", "", 2, 0, 1);
  TNtuple *other = new TNtuple("other", "", "f32");
  TTree tree("t", "");
  Event event;
  double times[3];
  Point first, second, whole{};
  std::vector<Hit> hits;
  TClonesArray towers("Tower");
  std::vector<Tower *> pointers;
  std::vector<std::vector<float>> nested{{1}, {2, 3}};
  std::map<std::string, int> map{{"a", 1}};
  std::string text = "text";
  TLorentzVector momentum;
  auto *toMomentum = &momentum;
  auto *toTowers = &towers;
  auto *toPointers = &pointers;
  int key;
  event.times = times;
  tree.Branch("nested", &nested);
  tree.Branch("pointers", &toPointers, 32000, TTree::kSplitCollectionOfPointers + 99);
  tree.BranchOld("old", "TLorentzVector", &toMomentum, 32000, 0);
  tree.Branch("event.", &event);
  tree.Branch("first", &first);
  tree.Branch("second", &second);
  tree.Branch("whole", &whole, 32000, 0);
  tree.Branch("hits", &hits);
  tree.Branch("Tower", &toTowers);
  tree.Branch("map", &map);
  tree.Branch("text", &text);
  tree.Branch("histogram", &histogram, 32000, 0);
  tree.Branch("i32", &key);
  tree.Branch("x", &key); // first and second also have an x
  tree.BranchRef();
  for (int e = 0; e < kEntries; e++) {
    event.number = Value<Long64_t>(e), key = Value<int>(e);
    event.vertex = first = {Value<float>(e), Value<short>(e)};
    second = {1, 1};
    event.n = Length(e);
    Set(event.box, 3, e), Set(times, event.n, e);
    event.ids = ListOf<std::vector<int>>(e), event.charges = ListOf<ROOT::RVec<float>>(e);
    event.hits = hits = HitsOf(e);
    event.plain = event.ranged = event.cut = Value<double>(e);
    event.angle = Value<double>(e) / 4;
    towers.Clear();
    for (int i = 0; i < Length(e); i++) {
      auto *tower = static_cast<Tower *>(towers.ConstructedAt(i));
      tower->ET = Value<float>(e, i);
      tower->Edges[0] = Value<int>(e, 2 * i), tower->Edges[1] = Value<int>(e, 2 * i + 1);
      tower->Particle = towers[0];
    }
    tree.Fill();
    other->Fill(Value<float>(e));
  }
  tree.BuildIndex("i32");
  tree.AddFriend(other);
  tree.SetAlias("twice", "2*i32");
  tree.GetUserInfo()->Add(new Tower);
  file.Write();
}

// Has small pages, five clusters in three groups, and fields that come after 13 entries.
void WriteFields(TFile &file, const char *name, int compression, std::uint64_t maxKey) {
  using ROOT::ENTupleColumnType;
  auto model = ROOT::RNTupleModel::Create();
  Setters setters;
  auto add = [&](auto &to, std::string field, auto value) {
    auto slot = to.template MakeField<decltype(value(0))>(field);
    setters.push_back([=](int e) { *slot = value(e); });
  };
  auto real = [&]<typename T>(T, std::string field, auto configure) {
    auto made = std::make_unique<ROOT::RField<T>>(field);
    configure(*made);
    model->AddField(std::move(made));
    setters.push_back([slot = model->GetDefaultEntry().GetPtr<T>(field)](int e) { *slot = Value<T>(e); });
  };
  EachType([&]<typename T>(T, std::string field) {
    add(*model, field, [](int e) { return Value<T>(e); });
    add(*model, "list_" + field, ListOf<std::vector<T>>);
  });
  real(float{}, "half", [](auto &f) { f.SetHalfPrecision(); });
  real(float{}, "truncated", [](auto &f) { f.SetTruncated(19); });
  real(float{}, "quantised", [](auto &f) { f.SetQuantized(7, {-16, 15.75}); });
  real(double{}, "fine", [](auto &f) { f.SetQuantized(32, {-16, 16}); });
  real(double{}, "narrow", [](auto &f) { f.SetDouble32(); });
  real(double{}, "changing", [](auto &f) {
    f.SetColumnRepresentatives({{ENTupleColumnType::kReal16}, {ENTupleColumnType::kSplitReal64}});
  });
  add(*model, "short_index", ListOf<std::vector<float>>);
  model->GetMutableField("short_index")
      .SetColumnRepresentatives({{ENTupleColumnType::kSplitIndex32}, {ENTupleColumnType::kIndex32}});
  add(*model, "hits", HitsOf);
  add(*model, "first", [](int e) { return Point{Value<float>(e), Value<short>(e)}; });
  add(*model, "box", [](int e) { return std::array{Value<float>(e), Value<float>(e, 1), Value<float>(e, 2)}; });
  add(*model, "side", [](int e) { return Side(Value<short>(e)); });
  add(*model, "bits", [](int e) { return std::bitset<2>(Value<bool>(e) + 2 * Value<bool>(e, 1)); });
  add(*model, "maybe", [](int e) { return e % 3 ? std::optional(Value<float>(e)) : std::nullopt; });
  add(*model, "text", [](int) { return std::string("text"); });
  add(*model, "nested", [](int) { return std::vector<std::vector<float>>{{1}, {2, 3}}; });
  add(*model, "either", [](int e) { return std::variant<int, float>(e); });
  model->AddProjectedField(std::make_unique<ROOT::RField<ROOT::RNTupleCardinality<std::uint32_t>>>("n"),
                           [](const std::string &) { return "hits"; }).ThrowOnError();
  model->AddProjectedField(std::make_unique<ROOT::RField<ROOT::RVec<float>>>("hit_x"), [](const std::string &field) {
    return field == "hit_x" ? "hits" : "hits._0.at.x";
  }).ThrowOnError();

  ROOT::RNTupleWriteOptions options;
  options.SetCompression(compression);
  options.SetInitialUnzippedPageSize(32);
  options.SetMaxUnzippedPageSize(64);
  options.SetEnablePageChecksums(compression != 0);
  ROOT::Internal::RNTupleWriteOptionsManip::SetMaxKeySize(options, maxKey);
  auto writer = ROOT::RNTupleWriter::Append(std::move(model), name, file, options);
  for (int e = 0; e < kEntries; e++) {
    if (e == 13) {
      auto updater = writer->CreateModelUpdater();
      updater->BeginUpdate();
      add(*updater, "late", [](int e) { return Value<int>(e); });
      add(*updater, "late_list", ListOf<std::vector<float>>);
      updater->CommitUpdate();
    }
    for (auto &set : setters) set(e);
    writer->Fill();
    if (e == 0 || e == 9 || e == 29 || e == 32) {
      writer->CommitCluster(e == 9 || e == 32);
      for (auto field : {"changing", "short_index"}) {
        auto &changed = const_cast<ROOT::RFieldBase &>(writer->GetModel().GetConstField(field));
        ROOT::Internal::RFieldRepresentationModifier::SetPrimaryColumnRepresentation(changed, e % 2);
      }
    }
  }
}

// The hits of make_uproot.py, in each codec.
void WriteHits() {
  using Format = ROOT::RDF::ESnapshotOutputFormat;
  using Codec = ROOT::RCompressionSetting::EAlgorithm;
  ROOT::RDataFrame frame("tree", "uproot-hits.root");
  ROOT::RDF::RSnapshotOptions options;
  for (auto [name, codec] : {std::pair{"zlib", Codec::kZLIB}, {"lzma", Codec::kLZMA}, {"lz4", Codec::kLZ4},
                             {"zstd", Codec::kZSTD}, {"old", Codec::kOldCompressionAlgo}}) {
    options.fCompressionAlgorithm = codec;
    options.fOutputFormat = codec == Codec::kOldCompressionAlgo ? Format::kTTree : Format::kRNTuple;
    frame.Snapshot(name, "root-hits.root", {"event_id", "x", "y", "z"}, options);
    options.fMode = "UPDATE";
  }
}

void make_root() {
  WriteSnapshot("root-snapshot-tree.root", ROOT::RDF::ESnapshotOutputFormat::kTTree);
  WriteSnapshot("root-snapshot-rntuple.root", ROOT::RDF::ESnapshotOutputFormat::kRNTuple);
  WritePlainTree();
  WriteClassTree();
  WriteHits();
  TFile packed("root-fields.root", "RECREATE"), unpacked("root-fields-unpacked.root", "RECREATE", "", 0);
  WriteFields(packed, "t", 505, 1 << 30);
  WriteFields(unpacked, "t", 0, 1000);
}
