import { deflateSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { writeXlsx, type WriteSheet } from 'hucre';

interface PdfExtras {
  /** Each title with its page, from 1. */
  bookmarks?: [string, number][];
  /** Takes each line as Chinese, in a font that is not embedded. */
  chinese?: boolean;
}

const HELVETICA = '/Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding';
const SONG = `/Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [<<
  /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light
  /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >>
  /FontDescriptor << /Type /FontDescriptor /FontName /STSong-Light /Flags 6 >> >>]`;

/** A page is its text, or a content stream that is deflated already. */
export function pdfFile(pages: (string | Buffer)[], { bookmarks = [], chinese }: PdfExtras = {}) {
  const pageRef = (page: number) => `${2 + 2 * page} 0 R`;
  const markRef = (index: number) => `${4 + 2 * pages.length + index} 0 R`;
  const hex = (line: string) =>
    (chinese ? Buffer.from(line, 'utf16le').swap16() : Buffer.from(line, 'latin1')).toString('hex');
  const draw = (text: string) =>
    `BT /F 11 Tf 14 TL 50 800 Td ${text.replace(/.*\n?/g, (line) => `<${hex(line.trim())}> ' `)} ET`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R /Outlines 3 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => pageRef(at + 1)).join(' ')}]
      /MediaBox [0 0 595 842] /Resources << /Font << /F << /Type /Font ${chinese ? SONG : HELVETICA} >> >> >> >>`,
    bookmarks.length > 0 ? `<< /First ${markRef(0)} >>` : '<< >>',
    ...pages.flatMap((page, at) => {
      const stream = (typeof page === 'string' ? deflateSync(draw(page)) : page).toString('latin1');
      return [
        `<< /Type /Page /Parent 2 0 R /Contents ${5 + 2 * at} 0 R >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
      ];
    }),
    ...bookmarks.map(([title, page], at) => {
      const next = at + 1 < bookmarks.length ? `/Next ${markRef(at + 1)}` : '';
      return `<< /Title (${title}) /Parent 3 0 R /Dest [${pageRef(page)} /Fit] ${next} >>`;
    }),
  ];
  let file = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}`;
  return Buffer.from(`${file}${table}${trailer}\n%%EOF\n`, 'latin1');
}

const WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';

/** A string is a paragraph, which "# " makes a heading. A list of rows is a table. */
export function wordFile(blocks: (string | string[][])[], header?: string) {
  const paragraph = (text: string) => {
    const style = text.startsWith('# ') ? '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' : '';
    const escaped = text.replace(/^# /, '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return `<w:p>${style}<w:r><w:t>${escaped}</w:t></w:r></w:p>`;
  };
  const row = (cells: string[]) =>
    `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join('')}</w:tr>`;
  const body = blocks.map((block) =>
    typeof block === 'string' ? paragraph(block) : `<w:tbl>${block.map(row).join('')}</w:tbl>`,
  );
  return zipFile({
    'word/document.xml': `<w:document ${WORD}><w:body>${body.join('')}</w:body></w:document>`,
    ...(header && { 'word/header1.xml': `<w:hdr ${WORD}>${paragraph(header)}</w:hdr>` }),
  });
}

export function zipFile(parts: Record<string, string>) {
  const entries = Object.entries(parts).map(([name, text]) => [name, Buffer.from(text)]);
  return Buffer.from(zipSync(Object.fromEntries(entries)));
}

export async function workbookFile(...sheets: WriteSheet[]) {
  return Buffer.from(await writeXlsx({ sheets }));
}
