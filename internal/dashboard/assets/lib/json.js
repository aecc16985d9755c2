// Lays JSON out without interpreting it, so that long numbers, repeated names and their order stay as they are.

/** @typedef {{ text: string, kind?: "name" | "string" | "constant" }} Piece */

const token = /"[^"\\]*(?:\\[^]?[^"\\]*)*"?|[{}[\],:]|[^\s"{}[\],:]+/g;
const maxIndent = 24;

/**
 * @param {string} text
 * @param {boolean} clipped the text is only the beginning
 */
export function isJSON(text, clipped) {
  if (clipped) return /^\s*(\[\s*)*(\{\s*"|\[\s*["\d-])/.test(text.slice(0, 200));
  try {
    return JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

/**
 * @param {string} text
 * @param {boolean} indented or else on one line
 * @returns {Piece[]}
 */
export function layOut(text, indented) {
  let depth = 0;
  const lineBreak = (otherwise = "") => (indented ? `\n${"  ".repeat(Math.max(Math.min(depth, maxIndent), 0))}` : otherwise);
  return (text.match(token) ?? []).map((word, i, words) => {
    switch (word) {
      case "{":
      case "[":
        depth++;
        return { text: /^[\]}]/.test(words[i + 1] ?? "") ? word : word + lineBreak() };
      case "}":
      case "]":
        depth--;
        return { text: /^[[{]/.test(words[i - 1] ?? "") ? word : lineBreak() + word };
      case ",":
        return { text: word + lineBreak(" ") };
      case ":":
        return { text: ": " };
    }
    return { text: word, kind: word[0] !== '"' ? "constant" : words[i + 1] === ":" ? "name" : "string" };
  });
}
