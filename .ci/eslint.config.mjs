// Checks the web page's code. What a module exports must have its types in JSDoc.

import js from '@eslint/js';
import jsdoc from 'eslint-plugin-jsdoc';
import globals from 'globals';

const exported = ['ExportNamedDeclaration > FunctionDeclaration', 'ExportNamedDeclaration > VariableDeclaration > VariableDeclarator > ArrowFunctionExpression'];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    plugins: { jsdoc },
    settings: { jsdoc: { mode: 'typescript' } },
    rules: {
      eqeqeq: ['error', 'smart'],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
      'no-promise-executor-return': 'error',
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property, message: "Users' text must stay text." }))],
      'jsdoc/check-tag-names': 'error',
      'jsdoc/valid-types': 'error',
      'jsdoc/no-undefined-types': ['error', { definedTypes: ['ArrayLike', 'Partial'] }],
      'jsdoc/require-jsdoc': ['error', { publicOnly: true, require: { ArrowFunctionExpression: true, ClassDeclaration: true } }],
      // A @type for the whole function satisfies these.
      'jsdoc/require-param': ['error', { contexts: exported }],
      'jsdoc/require-param-type': 'error',
    },
  },
];
