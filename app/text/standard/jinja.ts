import { Environment, Interpreter, Template } from '@huggingface/jinja';
import { isDeepStrictEqual } from 'node:util';
import { pythonText } from './python-text';

type Value = ReturnType<Interpreter['run']>;
type Statement = NonNullable<Parameters<Interpreter['evaluate']>[0]>;
/** The members of the library's syntax tree that are read here. It exports no types for them. */
interface Node extends Statement {
  operand: Node;
  filter: Node;
  callee: Node;
  args: Node[];
  test: Node;
  negate: boolean;
  operator: Node;
  left: Node;
  right: Node;
  value: string;
  known: Value;
}

const wrap = (value: unknown): Value => new Environment().set('value', value);
const known = (value: Value): Node => ({ type: 'Known', known: value }) as Node;

function unwrap({ type, value }: Value): unknown {
  if (type === 'NullValue') return null;
  if (Array.isArray(value)) return value.map(unwrap);
  if (!(value instanceof Map)) return value;
  return Object.fromEntries([...value].map(([key, member]) => [key, unwrap(member)]));
}

const isNothing = ({ type }: Value): boolean => type === 'UndefinedValue';

/** What Python's `for` would go through. */
function itemsOf(operand: Value): Value[] {
  const { value } = operand;
  if (Array.isArray(value)) return value;
  if (typeof value === 'string') return [...value].map(wrap);
  if (value instanceof Map) return [...value.keys()].map(wrap);
  if (isNothing(operand) || operand.type === 'NullValue') return [];
  throw new Error(`${pythonText(value)} is not iterable`);
}

function listOf(items: Value[]): Value {
  return Object.assign(wrap([]), { value: items });
}

function attributeOf(item: Value, path: unknown): Value {
  return String(path)
    .split('.')
    .reduce((owner, key) => {
      const { value } = owner;
      const member = value instanceof Map ? value.get(key) : (value as Value[])?.[Number(key)];
      return member ?? wrap(undefined);
    }, item);
}

const equals = (a: Value, b: Value): boolean => isDeepStrictEqual(unwrap(a), unwrap(b));

function holds(whole: Value, part: Value): boolean {
  if (typeof whole.value === 'string') return whole.value.includes(textOf(part));
  return itemsOf(whole).some((item) => equals(item, part));
}

/** The tests that take an argument, under each of their names. */
const COMPARISONS = new Map(
  Object.entries<(a: Value, b: Value) => boolean>({
    'equalto eq == sameas': equals,
    'ne !=': (a, b) => !equals(a, b),
    'lt < lessthan': (a, b) => a.value! < b.value!,
    'le <=': (a, b) => a.value! <= b.value!,
    'gt > greaterthan': (a, b) => a.value! > b.value!,
    'ge >=': (a, b) => a.value! >= b.value!,
    in: (part, whole) => holds(whole, part),
  }).flatMap(([names, compare]) => names.split(' ').map((name) => [name, compare] as const)),
);

/** Those that the library refuses for some types. */
const OPERATORS = new Map<string, (left: Value, right: Value) => unknown>([
  ['~', (left, right) => textOf(left) + textOf(right)],
  ['in', (part, whole) => holds(whole, part)],
  ['not in', (part, whole) => !holds(whole, part)],
]);

/** Adds the filters that the library lacks, and writes values as Python does. */
class PythonInterpreter extends Interpreter {
  override evaluate(statement: Statement | undefined, scope: Environment): Value {
    const node = statement as Node | undefined;
    if (node?.type === 'Known') return node.known;
    if (node?.type === 'FilterExpression') {
      return this.filter(this.evaluate(node.operand, scope), node.filter, scope);
    }
    if (node?.type === 'TestExpression') {
      const operand = this.evaluate(node.operand, scope);
      return wrap(this.passes(operand, [wrap(node.test.value)], scope) !== node.negate);
    }
    const operate = node?.type === 'BinaryExpression' && OPERATORS.get(node.operator.value);
    if (operate) {
      return wrap(operate(this.evaluate(node.left, scope), this.evaluate(node.right, scope)));
    }
    return super.evaluate(statement, scope);
  }

  private passes(item: Value, [test, argument]: Value[], scope: Environment): boolean {
    if (!test) return item.__bool__().value;
    const name = textOf(test);
    const compare = argument && COMPARISONS.get(name);
    if (compare) return compare(item, argument);
    if (name === 'iterable' && item.value instanceof Map) return true;
    const check = scope.tests.get(name);
    if (!check) throw new Error(`Unknown test: ${name}`);
    return check(item);
  }

  private filter(operand: Value, filter: Node, scope: Environment): Value {
    const isCall = filter.type === 'CallExpression';
    const name = isCall ? filter.callee.value : filter.value;
    const given = isCall ? filter.args : [];
    const positional = given.every(({ type }) => type !== 'KeywordArgumentExpression');
    const args = positional ? given.map((argument) => this.evaluate(argument, scope)) : [];
    const own = positional && this.ownFilter(name, operand, args, scope);
    const node = { type: 'FilterExpression', operand: known(operand), filter };
    return own || super.evaluate(node, scope);
  }

  private ownFilter(
    name: string,
    operand: Value,
    args: Value[],
    scope: Environment,
  ): Value | undefined {
    const [first, ...rest] = args;
    const keep = (passes: (item: Value) => boolean): Value =>
      listOf(itemsOf(operand).filter((item) => passes(item) === name.startsWith('select')));
    switch (name) {
      case 'select':
      case 'reject':
        return keep((item) => this.passes(item, args, scope));
      case 'selectattr':
      case 'rejectattr':
        return keep((item) => this.passes(attributeOf(item, first?.value), rest, scope));
      case 'map': {
        const callee = { type: 'Identifier', value: first?.value };
        const each = rest.length
          ? { type: 'CallExpression', callee, args: rest.map(known) }
          : callee;
        return listOf(itemsOf(operand).map((item) => this.filter(item, each as Node, scope)));
      }
      case 'string':
        return wrap(textOf(operand));
      case 'upper':
        return wrap(textOf(operand).toUpperCase());
      case 'lower':
        return wrap(textOf(operand).toLowerCase());
      case 'trim':
        return first ? undefined : wrap(textOf(operand).trim());
      case 'list':
        return listOf(itemsOf(operand));
      case 'length':
      case 'count':
        return wrap(itemsOf(operand).length);
      case 'first':
      case 'last':
        return itemsOf(operand).at(name === 'first' ? 0 : -1) ?? wrap(undefined);
      case 'min':
      case 'max':
        return wrap(Math[name](...(itemsOf(operand).map(unwrap) as number[])));
      case 'items':
        return isNothing(operand) ? listOf([]) : undefined;
      case 'd':
      case 'default': {
        const lacks = isNothing(operand) || (rest[0]?.value && !operand.__bool__().value);
        return lacks ? (first ?? wrap('')) : operand;
      }
      default:
        return undefined;
    }
  }
}

function textOf(value: Value): string {
  return value.type === 'FloatValue' ? value.toString() : pythonText(unwrap(value));
}

const CONSTANTS = { true: true, false: false, none: null, True: true, False: false, None: null };

/** Throws if the source is not Jinja. */
export function compileTemplate(source: string): (variables: Record<string, unknown>) => string {
  // Jinja reads every kind of line ending as a line feed.
  const { parsed } = new Template(source.replace(/\r\n?/g, '\n'));
  return (variables) => {
    const scope = new Environment();
    for (const [name, value] of Object.entries({ ...variables, ...CONSTANTS })) {
      scope.set(name, value);
    }
    return textOf(new PythonInterpreter(scope).run(parsed));
  };
}
