// Makes `npm install --global git+URL` work. npm builds a temporary clone with a second `npm install`,
// which inherits `--global` and so links the package's destination to that clone. npm would then
// unpack the package over the files that it is packing, and delete the result.
//
// package.json bundles one dependency for the same reason: npm unpacks a package that has a bundle
// before its other dependencies, which that link would otherwise displace half-way.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join, sep } from 'node:path';

const {
  npm_config_cache: cache,
  npm_config_global_prefix: prefix,
  npm_package_name: name,
} = process.env;
const destination = join(prefix, 'lib/node_modules', name);
const resolved = (path) => (existsSync(path) ? realpathSync(path) : path);

// A link to a checkout outside npm's cache is `npm link`, and stays.
if (process.cwd().startsWith(resolved(cache) + sep) && resolved(destination) === process.cwd()) {
  unlinkSync(destination);
  mkdirSync(destination);
}
