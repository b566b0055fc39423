/** The pattern matches a path up to the end of the file or folder that is left out. */
type Rule = [reason: string, pattern: RegExp];

const anywhere = (reason: string, folders: string): Rule[] =>
  folders.split(' ').map((folder) => [reason, new RegExp(`^(.*?/)??${folder}/`)]);

const RULES: Rule[] = [
  ...anywhere('dependencies', 'node_modules bower_components vendor third[-_]?party'),
  ...anywhere('dependencies', 'Pods Carthage venv site-packages'),
  ...anywhere('generated', 'dist __pycache__ __snapshots__ __generated__ DerivedData'),
  // Deeper down, these names are often a project's own source.
  ['generated', /^(build|out|target|coverage)\//],
  [
    'generated',
    /^.*(\.min\.(js|css)|\.(js|css)\.map|\.pb\.(go|cc|h|swift)|_pb2\.py|\.generated\.\w+)$/,
  ],
  [
    'a lock file',
    /^.*(\.lock|\.lockfile|-lock\.(json|ya?ml)|npm-shrinkwrap\.json|\bgo\.sum|Package\.resolved)$/,
  ],
  ['a licence', /^(.*\/)?((UN)?LICEN[CS]E|COPYING|NOTICE)([-_][A-Z\d.-]+)?$/],
  ['a licence', /^(.*\/)?((un)?licen[cs]e|copying|notice)([-_][\w.-]+)?\.(md|txt|rst)$/i],
];

const GENERATED_MARK = /@generated\b|\bgenerated\b.*\bdo not edit\b/i;
const HEAD = { characters: 1000, lines: 5 };

/**
 * Makes what tells why an audit leaves a path out, as "PATH: reason", if it does. A pattern in
 * `include` that names such a file or folder lifts its rule.
 */
export function excluder(include: string[]): (name: string) => string | undefined {
  const rules = RULES.filter(
    ([, pattern]) => !include.some((glob) => pattern.test(glob) || pattern.test(`${glob}/`)),
  );
  return (name) => {
    for (const [reason, pattern] of rules) {
      const [path] = pattern.exec(name) ?? [];
      if (path) return `${path}: ${reason}`;
    }
    return undefined;
  };
}

export function saysItIsGenerated(text: string): boolean {
  const head = text.slice(0, HEAD.characters).split('\n', HEAD.lines);
  return head.some((line) => GENERATED_MARK.test(line));
}
