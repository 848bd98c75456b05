export const rulesCases = [];
