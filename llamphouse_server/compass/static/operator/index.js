export const routes = [];
export const links = () => [];
