#include "parsers/formats/xml_lines.h"

#include <set>

#include <expat.h>

#include "parsers/facts/text.h"

namespace topotriage {

// One document in expat. Nothing before the root element is fed to it, so no entity can be declared.
struct XmlLinesParser::Document {
  static constexpr size_t longest_text = 4096;
  static constexpr int deepest_element = 1000;

  // expat keeps every distinct name. It also keeps an unfinished tag, and scans it again with each piece.
  static constexpr size_t most_names = 5000;
  static constexpr size_t piece_size = 16 << 10;
  static constexpr size_t most_unfinished_pieces = 50;

  explicit Document(XmlLinesParser& parser) : owner(parser) {
    XML_SetUserData(expat.get(), this);
    XML_SetElementHandler(expat.get(), start_element, end_element);
    XML_SetCharacterDataHandler(expat.get(), add_text);
  }

  static void start_element(void* data, const char* name, const char** pairs) {
    Document& self = *static_cast<Document*>(data);
    XmlAttributes attributes;
    for (; *pairs != nullptr; pairs += 2) {
      attributes[pairs[0]] = pairs[1];
      self.name_hashes.insert(std::hash<std::string_view>()(pairs[0]));
    }
    self.name_hashes.insert(std::hash<std::string_view>()(name));
    self.unfinished_pieces = 0;
    self.text.clear();
    self.owner.on_start(name, attributes, self.line);
    if (++self.depth > deepest_element) {
      XML_StopParser(self.expat.get(), XML_FALSE);
    }
  }

  static void end_element(void* data, const char* name) {
    Document& self = *static_cast<Document*>(data);
    self.owner.on_end(name, trim(self.text), self.line);
    self.text.clear();
    if (--self.depth == 0) {
      self.is_complete = true;
      XML_StopParser(self.expat.get(), XML_FALSE);
    }
  }

  static void add_text(void* data, const char* bytes, int size) {
    Document& self = *static_cast<Document*>(data);
    self.unfinished_pieces = 0;
    if (self.text.size() < longest_text) {
      self.text.append(bytes, static_cast<size_t>(size));
    }
  }

  // Says why the document cannot be read further, if so.
  std::optional<std::string_view> parse(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view piece = bytes.substr(0, piece_size);
      bytes.remove_prefix(piece.size());
      if (XML_Parse(expat.get(), piece.data(), static_cast<int>(piece.size()), XML_FALSE) != XML_STATUS_OK) {
        return XML_ErrorString(XML_GetErrorCode(expat.get()));
      }
      if (++unfinished_pieces > most_unfinished_pieces) {
        return "a tag or a comment never ends";
      }
      if (name_hashes.size() > most_names) {
        return "it has too many different names";
      }
    }
    return std::nullopt;
  }

  XmlLinesParser& owner;
  // As Latin-1, no byte in a process name can make the document invalid.
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> expat{XML_ParserCreate("ISO-8859-1"),
                                                                     XML_ParserFree};
  Line line;
  std::string text;
  std::set<size_t> name_hashes;
  size_t unfinished_pieces = 0;  // since the last tag or text
  int depth = 0;
  bool is_complete = false;
};

XmlLinesParser::XmlLinesParser(TextContext& context, std::string_view root_element)
    : context_(context), opening_tag_(fmt::format("<{}", root_element)) {}

XmlLinesParser::~XmlLinesParser() = default;

bool XmlLinesParser::read(const Line& line) {
  if (document_) {
    feed(line);
    return true;
  }
  if (!trim_left(line.text).starts_with('<')) {
    return false;
  }
  const size_t start = line.text.find(opening_tag_);
  if (start == std::string_view::npos) {
    return false;
  }
  const std::string_view rest = line.text.substr(start + opening_tag_.size());
  if (!rest.empty() && !rest.starts_with('>') && !rest.starts_with(' ')) {
    return false;
  }
  document_ = std::make_unique<Document>(*this);
  feed({line.text.substr(start), line.number});
  return true;
}

void XmlLinesParser::feed(const Line& line) {
  document_->line = line;
  const std::optional<std::string_view> problem = document_->parse(std::string(line.text) + '\n');
  if (problem && !document_->is_complete) {
    context_.report(ErrorType::dump_malformed,
                    fmt::format("line {}: the XML is damaged ({})", line.number, *problem));
  }
  if (problem || document_->is_complete) {
    close_document();
  }
}

void XmlLinesParser::finish() {
  if (document_) {
    context_.report(ErrorType::input_truncated,
                    fmt::format("the XML ends at line {}, before its closing tag", document_->line.number));
    close_document();
  }
}

void XmlLinesParser::close_document() {
  document_.reset();
  on_document_end();
}

}  // namespace topotriage
